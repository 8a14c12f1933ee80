// Not a module, so that it runs before the first paint. Airflow keeps its choice under the same key.
{
  const root = document.documentElement;
  const apply = () => (root.dataset.theme = localStorage.getItem("theme") ?? "");
  apply();
  addEventListener("storage", apply);
  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const now = ["dark", "light"].includes(root.dataset.theme) ? root.dataset.theme : system;
    localStorage.setItem("theme", now === "dark" ? "light" : "dark");
    apply();
  });
}
