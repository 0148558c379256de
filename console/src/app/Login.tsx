import { useState } from "preact/hooks";
import { ApiError, get } from "../shared/api";
import { useAction } from "../shared/load";
import { keepLogin, loginAccepted } from "../shared/session";
import { Problem } from "../ui/Problem";
import { Logo } from "./Logo";

function headerOf(form: FormData): string {
  if (form.has("key")) return `ApiKey ${String(form.get("key")).trim()}`;
  const bytes = new TextEncoder().encode(`${form.get("user")}:${form.get("password")}`);
  return `Basic ${btoa(String.fromCharCode(...bytes))}`;
}

async function logIn(form: FormData) {
  keepLogin(headerOf(form));
  await get("/_security/_authenticate").catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.status !== 401) throw error;
    throw new Error(
      form.has("key") ? "The key is wrong, or has ended." : "The name or the password is wrong.",
    );
  });
  loginAccepted();
}

export function Login() {
  const [byKey, setByKey] = useState(false);
  const action = useAction();
  function submit(event: SubmitEvent) {
    event.preventDefault();
    action.run(() => logIn(new FormData(event.target as HTMLFormElement)));
  }
  return (
    <main class="login">
      <form class="card stack" onSubmit={submit}>
        <h1 class="brand">
          <Logo /> Log in to Trawl
        </h1>
        {byKey ? (
          <label class="field" key="key">
            <span>API key, encoded</span>
            <input name="key" type="password" autocomplete="off" required />
          </label>
        ) : (
          <>
            <label class="field">
              <span>User name</span>
              <input name="user" autocomplete="username" autocapitalize="off" required />
            </label>
            <label class="field">
              <span>Password</span>
              <input name="password" type="password" autocomplete="current-password" required />
            </label>
          </>
        )}
        {action.error && (
          <Problem
            error={action.error}
            title="You are not logged in"
            advice="Try again. On the server's machine, trawl reset-password gives a new password."
          />
        )}
        <button type="submit" class="primary" disabled={action.busy}>
          Log in
        </button>
        <button type="button" class="quiet" onClick={() => setByKey(!byKey)}>
          {byKey ? "Use a password" : "Use an API key"}
        </button>
      </form>
    </main>
  );
}
