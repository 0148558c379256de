// In the URL: connector with tab and job, or new with source.
import { link, useRoute } from "../../shared/route";
import { Icon } from "../../ui/Icon";
import { ConnectorList } from "./ConnectorList";
import { ConnectorView } from "./ConnectorView";
import "./connectors.css";
import { NewConnector } from "./settings/NewConnector";

export default function Connectors() {
  const { params } = useRoute();
  const id = params.get("connector");
  const isList = !id && !params.has("new");
  return (
    <div class="page narrow connectors">
      {!isList && (
        <a class="connectors-back" href={link("connectors")}>
          <Icon name="left" />
          All connectors
        </a>
      )}
      {isList ? <ConnectorList /> : id ? <ConnectorView key={id} id={id} /> : <NewConnector />}
    </div>
  );
}
