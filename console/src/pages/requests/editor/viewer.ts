import { standardKeymap } from "@codemirror/commands";
import { foldGutter, foldKeymap, foldService } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { highlighting } from "./language";
import { mount } from "./mount";

/** In laid-out JSON, a bracket closes on the next line that is indented no further. */
const folding = foldService.of(({ doc }, start, from) => {
  const { text, number } = doc.lineAt(start);
  if (!/[{[]$/.test(text) || number === doc.lines) return null;
  const indent = text.search(/\S/);
  let to = from + 1;
  for (const line of doc.iterLines(number + 1)) {
    if (line[indent] !== " ") return { from, to: to + Math.min(indent, line.length) };
    to += line.length + 1;
  }
  return null;
});

export const mountViewer = (host: HTMLElement, text: string, isJson: boolean) =>
  mount(host, "Reply", text, [
    EditorState.readOnly.of(true),
    EditorView.contentAttributes.of({ inputmode: "none" }),
    keymap.of([...standardKeymap, ...foldKeymap]),
    isJson ? [lineNumbers(), highlighting, folding, foldGutter(), EditorView.lineWrapping] : [],
  ]);
