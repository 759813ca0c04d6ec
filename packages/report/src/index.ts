export { renderJson } from "./data/json.js";
export { columnHeading, formatCell, isNumeric } from "./text/cells.js";
export { adviceOf, shownFindings } from "./text/findings.js";
export { renderMarkdown } from "./text/markdown.js";
export { printable, wrap } from "./text/terminal.js";
export { renderText, type TextOptions } from "./text/text.js";
