// No validator: it would send this server's address to another host.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#docs", validatorUrl: null, operationsSorter: "alpha" });
