export default function Connectors() {
  return <h1>Connectors</h1>;
}
