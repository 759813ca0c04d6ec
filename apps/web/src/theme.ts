import { useEffect, useState } from "preact/hooks";

const system = matchMedia("(prefers-color-scheme: dark)");

/** Whether the page is dark, which follows the system until the user switches. */
export function useTheme(): [isDark: boolean, toggle: () => void] {
  const [isDark, setDark] = useState(system.matches);
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  useEffect(() => {
    const follow = (): void => setDark(system.matches);
    system.addEventListener("change", follow);
    return () => system.removeEventListener("change", follow);
  }, []);
  return [isDark, () => setDark(!isDark)];
}

/** A colour of the present theme, for a canvas. */
export function themeColour(name: "page" | "card" | "ink"): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
