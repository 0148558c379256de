import { render } from "preact";
import "./ui/base.css";
import "./ui/parts.css";
import { App } from "./app/App";

render(<App />, document.body);
