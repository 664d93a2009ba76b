export default (pi) => pi.on("resources_discover", ({ cwd }) => ({ promptPaths: [`${cwd}/found`] }));
