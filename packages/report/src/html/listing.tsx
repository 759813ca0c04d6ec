import { formatSeconds } from "@rankscope/core";
import type { VNode } from "preact";
import type { Listing } from "../session/source.js";

export function ListingView({ listing: { path, line, firstLine, lines, seconds } }: { listing: Listing }): VNode {
  const most = Math.max(...Object.values(seconds).map(([own]) => own));
  return (
    <table class="listing" aria-label={path}>
      <thead>
        <tr>
          {["Inclusive", "Exclusive", "Line"].map((name) => (
            <th key={name} class="number">
              {name}
            </th>
          ))}
          <td />
        </tr>
      </thead>
      <tbody>
        {lines.map((text, index) => {
          const number = firstLine + index;
          const [own, inclusive] = seconds[number] ?? [];
          return (
            <tr key={number} aria-current={number === line || undefined}>
              <td class="number">{inclusive && formatSeconds(inclusive)}</td>
              <td class="number cost" style={own ? { "--share": `${(100 * own) / most}%` } : undefined}>
                {own !== undefined && formatSeconds(own)}
              </td>
              <td class="number muted">{number}</td>
              <td>{text}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
