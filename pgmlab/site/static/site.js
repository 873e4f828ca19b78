// Every page works without this. It adds local times, dropping files, and verdicts as they come.

const parts = {
  weekday: "short", day: "numeric", month: "short", year: "numeric",
  hour: "2-digit", minute: "2-digit", timeZoneName: "short",
};
for (const time of document.querySelectorAll("time[datetime]")) {
  const moment = new Date(time.dateTime);
  const second = moment.getSeconds() ? "2-digit" : undefined;
  time.title = time.textContent;
  time.textContent = moment.toLocaleString("en-GB", { ...parts, second });
}

for (const zone of document.querySelectorAll(".drop")) {
  const input = zone.querySelector("input");
  const checkSize = () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const most = Number(input.dataset.mostMb);
    input.setCustomValidity(size > most * 2 ** 20 ? `A hand-in can be at most ${most} MB.` : "");
    input.reportValidity();
  };
  input.addEventListener("change", checkSize);
  // Anywhere on the page: a near miss would make the browser open the file instead.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    input.files = event.dataTransfer.files;
    checkSize();
    if (input.validity.valid) input.form.querySelector("button").focus();
  });
}

async function follow(part) {
  for (let pause = 200; "isComing" in part.dataset; pause = Math.min(pause * 1.3, 3000)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const reply = await fetch(location.href).catch(() => null); // the site may be restarting
    if (!reply || reply.status >= 500) continue;
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.getElementById(part.id);
    if (!fresh) return location.reload();
    if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
    if (!("isComing" in fresh.dataset)) delete part.dataset.isComing;
  }
}
document.querySelectorAll("[data-is-coming]").forEach(follow);
