export default (pi) => pi.registerMcpServer("tiny", JSON.parse(`CONFIG`));
