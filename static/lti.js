// Hands a framed page back to the platform that it is in.
document.querySelector("form[data-send-at-once]")?.submit();
document.querySelector("[data-close]")?.addEventListener("click", () => {
  (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
