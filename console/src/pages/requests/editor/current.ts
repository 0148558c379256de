// Which request the cursor is in.
import { type EditorState, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { type Span, splitRequests } from "../text/split";

const spans = StateField.define<Span[]>({
  create: ({ doc }) => splitRequests(doc.iterLines()),
  update: (old, change) => (change.docChanged ? splitRequests(change.newDoc.iterLines()) : old),
});

/** Blank lines belong to the request above them; a comment between two belongs to neither. */
export function currentSpan(state: EditorState): Span | undefined {
  const { head } = state.selection.main;
  const span = state.field(spans).findLast(({ from }) => from <= head);
  if (!span || head <= span.to) return span;
  return state.sliceDoc(span.to, state.doc.lineAt(head).to).trim() ? undefined : span;
}

const MARK = Decoration.line({ class: "cm-current" });

const marks = EditorView.decorations.of(({ state, viewport }) => {
  const span = currentSpan(state);
  if (!span) return Decoration.none;
  const lines = [];
  for (let at = Math.max(span.from, viewport.from); at <= Math.min(span.to, viewport.to); ) {
    const line = state.doc.lineAt(at);
    lines.push(MARK.range(line.from));
    at = line.to + 1;
  }
  return Decoration.set(lines);
});

export const currentRequest = [spans, marks];
