import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  class: string;
  onClose: () => void;
  children: (close: () => void) => ComponentChildren;
}

/** Modal for as long as it is drawn. Closing it gives the focus back. */
export function Dialog({ label, class: kind, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  // The browser's event comes later, when the next dialog may be open.
  function close() {
    dialog.current?.close();
    onClose();
  }
  return (
    <dialog
      ref={dialog}
      class={`card ${kind}`}
      aria-label={label}
      onClose={(event) => event.currentTarget.isConnected && onClose()}
    >
      {children(close)}
    </dialog>
  );
}
