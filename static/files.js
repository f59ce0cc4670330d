// Refuses a file that is too big before sending it, and shows how far the sending has got.
for (const input of document.querySelectorAll("[data-most-bytes]")) {
  const most = Number(input.dataset.mostBytes);
  const sending = input.form.querySelector(".sending");
  const bar = sending.querySelector("progress");

  input.addEventListener("change", () => {
    const tooBig = input.files[0]?.size > most;
    input.setCustomValidity(tooBig ? `The file is larger than ${most / 2 ** 20} MB. Split it.` : "");
    if (tooBig) input.reportValidity();
  });
  input.form.addEventListener("htmx:xhr:progress", ({ detail: { loaded, total } }) => {
    const sent = loaded >= total;
    sending.hidden = false;
    sending.querySelector("span").textContent = sent ? "Reading…" : "Sending…";
    if (sent) bar.removeAttribute("value");
    else bar.value = loaded / total;
  });
  input.form.addEventListener("htmx:afterRequest", ({ detail: { successful } }) => {
    if (!successful) setTimeout(() => (sending.hidden = true));
  });
  addEventListener("pageshow", () => (sending.hidden = true));
}

const everyScale = document.getElementById("every-scale");
if (everyScale) {
  everyScale.closest("label").hidden = false;
  everyScale.addEventListener("input", () => {
    for (const scale of document.querySelectorAll("[name=scale]")) {
      scale.value = everyScale.value;
      scale.dispatchEvent(new Event("input"));
    }
  });
}

// The levels shown under a scale are those of the last preview.
for (const levels of document.querySelectorAll("[data-until-typed]")) {
  levels.previousElementSibling.addEventListener("input", () => (levels.style.visibility = "hidden"));
}
