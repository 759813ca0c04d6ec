import { STYLE } from "@rankscope/report/display";
import { render } from "preact";
import { App } from "./app.js";

const shared = document.createElement("style");
shared.textContent = STYLE;
document.head.prepend(shared);
render(<App token={new URLSearchParams(location.search).get("token")} />, document.body);
