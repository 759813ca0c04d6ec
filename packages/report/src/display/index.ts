// What the viewer's page takes from this package. It is built from these sources, so this is not among the exports.
export { COLOURS, channelsOf, inkOn, rampColour } from "../charts/palette.js";
export { formatTime, timeTicks } from "../charts/ticks.js";
export { ListingView } from "../html/listing.js";
export {
  analysisTitle,
  FigureView,
  FindingBody,
  FindingHead,
  idInWords,
  Problem,
  SectionBody,
  Swatch,
  Warnings,
} from "../html/parts.js";
export { Shape } from "../html/shape.js";
export { STYLE } from "../html/style.js";
export type { ProfileEntry, ProfileView, TreeNode } from "../session/call-tree.js";
export type { Section } from "../session/section.js";
