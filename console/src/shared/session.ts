// The login of this tab. It goes when the tab closes.
import { createStore } from "./store";

const KEY = "trawl.login";

export const needsLogin = createStore(false);

export const authorization = () => sessionStorage.getItem(KEY);

export function keepLogin(header: string) {
  sessionStorage.setItem(KEY, header);
}

export function loginRefused() {
  sessionStorage.removeItem(KEY);
  needsLogin.set(true);
}

/** Reloading drops whatever the pages still hold. */
export function logOut() {
  sessionStorage.clear();
  location.reload();
}
