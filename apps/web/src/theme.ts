import { useEffect, useState } from "preact/hooks";

const system = matchMedia("(prefers-color-scheme: dark)");

const STORED = "rankscope-theme";

/** A browser may deny a page its storage. The choice then lasts until the next load. */
function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** Whether the page is dark, which follows the system until the user switches. */
export function useTheme(): [isDark: boolean, toggle: () => void] {
  const [chosen, setChosen] = useState(() => withStorage((storage) => storage.getItem(STORED)));
  const [isSystemDark, setSystemDark] = useState(system.matches);
  const isDark = chosen ? chosen === "dark" : isSystemDark;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  useEffect(() => {
    const follow = (): void => setSystemDark(system.matches);
    system.addEventListener("change", follow);
    return () => system.removeEventListener("change", follow);
  }, []);
  const toggle = (): void => {
    const other = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem(STORED, other));
    setChosen(other);
  };
  return [isDark, toggle];
}

/** A colour of the present theme, for a canvas. */
export function themeColour(name: "page" | "card" | "ink"): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
