export default function Cluster() {
  return <h1>Cluster</h1>;
}
