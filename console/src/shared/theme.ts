import { createStore } from "./store";

export type Theme = "light" | "dark";

const KEY = "trawl.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function apply(): Theme {
  const isDark = (localStorage.getItem(KEY) ?? (system.matches && "dark")) === "dark";
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  return isDark ? "dark" : "light";
}

const theme = createStore(apply());
system.addEventListener("change", () => theme.set(apply()));

/** For what draws on a canvas. Everything else takes its colours from the variables of base.css. */
export const useTheme = theme.useValue;

export function toggleTheme() {
  localStorage.setItem(KEY, theme.get() === "dark" ? "light" : "dark");
  theme.set(apply());
}
