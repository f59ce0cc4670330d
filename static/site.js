// Says why a request failed, and leaves the page as it was so that nothing typed is lost.
// An element marked data-background loads by itself: it neither raises the alert nor clears it.
const alertBox = document.getElementById("alert");

function showAlert(message, offerSignIn = false) {
  const link = alertBox.querySelector("a");
  link.href = `/sign-in?next=${encodeURIComponent(location.pathname + location.search)}`;
  link.hidden = !offerSignIn;
  alertBox.hidden = false;
  alertBox.querySelector("p").textContent = message;
}

alertBox.querySelector("button").addEventListener("click", () => (alertBox.hidden = true));

// Drafts are kept in the tab, and are about students.
document.querySelector('form[action="/sign-out"]')?.addEventListener("submit", () => sessionStorage.clear());

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  const succeeded = xhr.status >= 200 && xhr.status < 400;
  const source = requestConfig.elt;
  const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  if (source.matches("[data-background]")) {
    if (!succeeded && source.matches(".loading")) {
      source.className = "quiet";
      source.textContent = "This part couldn’t be loaded. Reload the page to try again.";
    }
  } else if (succeeded) {
    alertBox.hidden = true;
  } else if (explained) {
    showAlert(xhr.responseText, xhr.status === 401);
  } else {
    showAlert("The server can’t be reached, so that may not have been saved. Try it again.");
  }
});

const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}
showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

// A field for a time comes in UTC. It is shown, and sent back, in the browser's zone.
for (const field of document.querySelectorAll("[type=datetime-local]")) {
  const zone = localTime.resolvedOptions().timeZone;
  const time = new Date(`${field.defaultValue}Z`);
  if (field.defaultValue) field.defaultValue = new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  field.form.elements.zone.value = zone;
  field.form.querySelector("[data-zone-name]").textContent = `In your own time (${zone.replaceAll("_", " ")}).`;
}

function closeMenu({ type, key, target }) {
  const menu = document.querySelector(".menu[open]");
  if (menu && (type === "click" ? !menu.contains(target) : key === "Escape")) menu.open = false;
}
document.addEventListener("click", closeMenu);
document.addEventListener("keydown", closeMenu);

// A warning floats over the page until the work goes on, and then stays at its top.
for (const type of ["click", "input"]) {
  document.addEventListener(type, () => document.querySelector(".note.pinned")?.classList.remove("pinned"));
}
