import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { setParams, useRoute } from "../../shared/route";
import { type Editor, mountEditor } from "./editor/editor";
import type { Notebook } from "./notebook";

const KEEP_AFTER_MILLIS = 400;

const FIRST_TEXT = `# The indices, with their sizes
GET /_cat/indices?v

# A search of all of them. Add "profile": true to see how it ran
GET /_search
{
  "query": {
    "match_all": {}
  },
  "size": 3
}
`;

/** The editor in `host`, with its text kept in the notebook and a link's request added to it. */
export function useEditor(notebook: Notebook, onSend: () => void) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor | null>(null);
  const [isKept, setKept] = useState(true);
  const send = useRef(onSend);
  send.current = onSend;

  useLayoutEffect(() => {
    if (!host.current) return;
    let timer: number | undefined;
    function keep() {
      if (timer === undefined) return;
      clearTimeout(timer);
      timer = undefined;
      setKept(notebook.keepText(mounted.text()));
    }
    const mounted = mountEditor(host.current, notebook.text() ?? FIRST_TEXT, {
      onSend: () => send.current(),
      onEdit() {
        clearTimeout(timer);
        timer = window.setTimeout(keep, KEEP_AFTER_MILLIS);
      },
    });
    editor.current = mounted;
    addEventListener("pagehide", keep);
    return () => {
      removeEventListener("pagehide", keep);
      keep();
      mounted.destroy();
    };
  }, [notebook]);

  const linked = useRoute().params.get("request");
  useLayoutEffect(() => {
    if (!linked) return;
    editor.current?.append(linked);
    setParams({ request: undefined }, true);
  }, [linked]);

  return { host, editor, isKept };
}
