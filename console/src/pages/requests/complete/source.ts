import type { CompletionContext, CompletionSource } from "@codemirror/autocomplete";
import { currentSpan } from "../editor/current";
import { HEADER, METHODS } from "../text/tokens";
import { completeBody } from "./body";
import { createNames, type Names } from "./names";
import { completeTarget, type Offer } from "./target";

/** A longer request is data, and would be lexed again at each key. */
const MAX_COMPLETED = 100_000;

async function offerAt(
  { state, pos, explicit }: CompletionContext,
  names: Names,
): Promise<Offer | undefined> {
  const before = state.sliceDoc(state.doc.lineAt(pos).from, pos);
  if (/^[a-z]*$/i.test(before) && (before || explicit)) {
    return { word: before, options: METHODS.map((label) => ({ label, apply: `${label} /` })) };
  }
  const [lead, , method = ""] = HEADER.exec(before) ?? [];
  if (lead && !/\s/.test(before.slice(lead.length))) {
    return completeTarget(method.toUpperCase(), before.slice(lead.length), names);
  }
  const span = currentSpan(state);
  if (!span || pos - span.from > MAX_COMPLETED) return undefined;
  return completeBody(state.sliceDoc(span.from, pos), names);
}

export function completeRequests(): CompletionSource {
  const names = createNames();
  return async (context) => {
    const offer = await offerAt(context, names);
    if (!offer) return null;
    // After a whole word, Enter is meant to start a line.
    if (!context.explicit && offer.options.some(({ label }) => label === offer.word)) return null;
    return { from: context.pos - offer.word.length, options: offer.options };
  };
}
