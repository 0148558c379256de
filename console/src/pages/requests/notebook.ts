// One user's text and history in the browser's storage, less their secrets, until they log out.
import { authorization, PRIVATE_PREFIX } from "../../shared/session";
import type { Caller } from "./caller";
import { hideSecrets } from "./text/secrets";

const MAX_TEXT = 1_000_000;
const MAX_ENTRY = 10_000;
const MAX_ENTRIES = 100;

export interface Entry {
  text: string;
  at: number;
  status: number;
}

/** Whole, with their secrets, for a return from another page. */
const drafts = new Map<string, string>();

export function openNotebook(caller: Caller) {
  const key = `${PRIVATE_PREFIX}requests.${JSON.stringify([caller.username, caller.api_key?.id])}.`;
  const login = authorization();

  function store(name: string, value: string): boolean {
    // Nothing may be written back once logging out has cleared it.
    if (authorization() !== login) return false;
    try {
      localStorage.setItem(key + name, value);
      return true;
    } catch {
      return false;
    }
  }

  function history(): Entry[] {
    try {
      return [...JSON.parse(localStorage.getItem(`${key}history`) ?? "[]")];
    } catch {
      return [];
    }
  }

  return {
    text: () => drafts.get(key) ?? localStorage.getItem(`${key}text`),
    /** False if the browser has no room for it. */
    keepText(text: string): boolean {
      drafts.set(key, text);
      return text.length <= MAX_TEXT && store("text", hideSecrets(text));
    },
    history,
    remember(request: string, status: number) {
      // A long one is left out whole: a part of a request is another request.
      if (request.length > MAX_ENTRY) return;
      const text = hideSecrets(request);
      const others = history().filter((entry) => entry.text !== text);
      const entries = [{ text, at: Date.now(), status }, ...others];
      store("history", JSON.stringify(entries.slice(0, MAX_ENTRIES)));
    },
    forgetHistory: () => localStorage.removeItem(`${key}history`),
  };
}

export type Notebook = ReturnType<typeof openNotebook>;
