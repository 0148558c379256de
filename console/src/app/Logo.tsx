export function Logo() {
  const icon = document.querySelector<HTMLLinkElement>("link[rel=icon]");
  return <img src={icon?.href} alt="" width={24} height={24} />;
}
