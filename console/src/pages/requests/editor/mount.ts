import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

const look = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12.5px / 1.6 var(--mono)" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 10px" },
  ".cm-gutters": { border: "0", background: "var(--surface)", color: "var(--muted)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "36px", padding: "0 8px", opacity: "0.8" },
  ".cm-foldPlaceholder": { border: "0", background: "var(--sunken)", color: "var(--muted)" },
  "&.cm-focused .cm-matchingBracket": { background: "none", outline: "1px solid var(--muted)" },
  ".cm-current": {
    background: "color-mix(in srgb, var(--accent) 8%, transparent)",
    boxShadow: "inset 2px 0 var(--accent)",
  },
  ".cm-tooltip": {
    overflow: "hidden",
    border: "1px solid var(--line)",
    borderRadius: "var(--radius)",
    background: "var(--surface)",
    boxShadow: "var(--shadow)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": {
    maxHeight: "20em",
    font: "12.5px var(--mono)",
    "& > li": { display: "flex", alignItems: "baseline", padding: "4px 10px" },
    "& > li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  },
  ".cm-completionMatchedText": {
    color: "var(--accent)",
    fontWeight: "700",
    textDecoration: "none",
  },
  ".cm-completionDetail": {
    marginLeft: "auto",
    paddingLeft: "20px",
    color: "var(--muted)",
    fontStyle: "normal",
  },
});

/** In a shadow root CodeMirror adopts its style sheets; the policy forbids its <style> element. */
export function mount(host: HTMLElement, label: string, doc: string, extensions: Extension) {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const attributes = EditorView.contentAttributes.of({ "aria-label": label });
  return new EditorView({ root, parent: root, doc, extensions: [look, attributes, extensions] });
}
