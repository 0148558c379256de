import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { Prec } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { completeRequests } from "../complete/source";
import { layOut } from "../text/layout";
import { currentRequest, currentSpan } from "./current";
import { highlighting } from "./language";
import { mount } from "./mount";

interface Listeners {
  onSend: () => void;
  onEdit: () => void;
}

function tidy(view: EditorView): boolean {
  const span = currentSpan(view.state);
  if (!span) return true;
  const insert = layOut(view.state.sliceDoc(span.from, span.to));
  view.dispatch({ changes: { ...span, insert }, selection: { anchor: span.from } });
  return true;
}

export function mountEditor(host: HTMLElement, text: string, { onSend, onEdit }: Listeners) {
  const sendKey = EditorView.domEventHandlers({
    keydown(event, view) {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return false;
      closeCompletion(view);
      // A key that is held down sends once.
      if (!event.repeat) onSend();
      return true;
    },
  });
  const view = mount(host, "Requests", text, [
    Prec.highest(sendKey),
    lineNumbers(),
    history(),
    highlighting,
    currentRequest,
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    autocompletion({ override: [completeRequests()], icons: false }),
    keymap.of([
      // With no list open, Tab leaves the editor.
      { key: "Tab", run: acceptCompletion },
      { key: "Mod-i", run: tidy },
      ...closeBracketsKeymap,
      ...defaultKeymap,
      ...historyKeymap,
    ]),
    EditorView.updateListener.of((update) => update.docChanged && onEdit()),
  ]);
  const firstRequest = text.search(/^[A-Z]+ /m);
  view.dispatch({ selection: { anchor: Math.max(0, firstRequest) } });

  return {
    text: () => view.state.doc.toString(),
    current() {
      const { state } = view;
      const span = currentSpan(state);
      if (!span) throw new Error("Put the cursor in a request, such as GET /_cat/indices.");
      return { text: state.sliceDoc(span.from, span.to), line: state.doc.lineAt(span.from).number };
    },
    /** Adds it at the end, unless it is the end already, and puts the cursor in it. */
    append(request: string) {
      const added = view.state.toText(request.trim()).toString();
      const old = view.state.doc.toString().trimEnd();
      const isThere = old === added || old.endsWith(`\n${added}`);
      const insert = isThere ? "\n" : `${old && "\n\n"}${added}\n`;
      const anchor = old.length + insert.length - added.length - 1;
      view.dispatch({
        changes: { from: old.length, to: view.state.doc.length, insert },
        selection: { anchor },
        effects: EditorView.scrollIntoView(anchor, { y: "center" }),
      });
      view.focus();
    },
    tidy: () => tidy(view),
    destroy: () => view.destroy(),
  };
}

export type Editor = ReturnType<typeof mountEditor>;
