export const side = "import", late = await new Promise((done) => setTimeout(done, 5, "late"));
