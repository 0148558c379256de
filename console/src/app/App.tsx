import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { get } from "../shared/api";
import { asError, useLoad } from "../shared/load";
import { link, useRoute } from "../shared/route";
import { authorization, logOut, needsLogin } from "../shared/session";
import { toggleTheme } from "../shared/theme";
import { Icon } from "../ui/Icon";
import { Problem } from "../ui/Problem";
import "./app.css";
import { Login } from "./Login";
import { Logo } from "./Logo";
import { PAGES, type Page } from "./pages";

function PageView({ page }: { page: Page }) {
  const { data, error } = useLoad(page.name, page.load);
  const [crash] = useErrorBoundary();
  if (!error && !crash) return data ? <data.default /> : null;
  return (
    <div class="page">
      <Problem
        error={error ?? asError(crash)}
        title="This page could not be shown"
        advice="The server may have stopped or been upgraded. Load the console again."
        retry={() => location.reload()}
      />
    </div>
  );
}

function User() {
  // Asked with no login too, so that a page that reads nothing still leads to the login.
  const { data } = useLoad("user", (signal) =>
    get<{ username: string }>("/_security/_authenticate", { signal }),
  );
  if (!authorization()) return null;
  return (
    <button type="button" class="quiet" title="Log out" aria-label="Log out" onClick={logOut}>
      <span class="user-name">{data?.username}</span>
      <Icon name="exit" />
    </button>
  );
}

function Shell() {
  const route = useRoute();
  const page = PAGES.find(({ name }) => name === route.page) ?? PAGES[0];
  const main = useRef<HTMLElement>(null);
  // Each page opens as it was left.
  const left = useRef(new Map<string, URLSearchParams>()).current;
  const placeOf = (page: Page) => (page.sharesScope ? "scope" : page.name);
  left.set(placeOf(page), route.params);
  useEffect(() => {
    document.title = `${page.title} · Trawl`;
  }, [page]);

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="top">
        <span class="brand">
          <Logo /> <span>Trawl</span>
        </span>
        <nav aria-label="Pages">
          {PAGES.map((other) => (
            <a
              key={other.name}
              href={link(other.name, {}, left.get(placeOf(other)))}
              aria-current={other === page ? "page" : undefined}
              aria-label={other.title}
            >
              <Icon name={other.icon} />
              <span>{other.title}</span>
            </a>
          ))}
        </nav>
        <button
          type="button"
          class="quiet"
          title="Light or dark"
          aria-label="Light or dark"
          onClick={toggleTheme}
        >
          <Icon name="theme" />
        </button>
        <User />
      </header>
      <main ref={main} tabIndex={-1} class="content">
        <PageView key={page.name} page={page} />
      </main>
    </>
  );
}

export function App() {
  return needsLogin.useValue() ? <Login /> : <Shell />;
}
