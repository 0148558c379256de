// The login of this tab. It goes when the tab closes.
import { createStore } from "./store";

const KEY = "trawl.login";

/** Opens the keys in localStorage that logging out removes. */
export const PRIVATE_PREFIX = "trawl.private.";

export const needsLogin = createStore(false);

export const authorization = () => sessionStorage.getItem(KEY);

export function keepLogin(header: string) {
  sessionStorage.setItem(KEY, header);
}

let hasHadLogin = authorization() !== null;

/** What the pages hold from an earlier login is not for this one. */
export function loginAccepted() {
  if (hasHadLogin) return location.reload();
  hasHadLogin = true;
  needsLogin.set(false);
}

export function loginRefused() {
  sessionStorage.removeItem(KEY);
  needsLogin.set(true);
}

/** An event of the window, for what must be undone on the server while the login still holds. */
export const LOGGING_OUT = "loggingout";

/** Reloading drops whatever the pages still hold. */
export function logOut() {
  dispatchEvent(new Event(LOGGING_OUT));
  sessionStorage.clear();
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PRIVATE_PREFIX)) localStorage.removeItem(key);
  }
  // The page's state holds queries, and values from documents.
  history.replaceState(null, "", location.href.replace(/(#[^?]*)\?.*/s, "$1"));
  location.reload();
}
