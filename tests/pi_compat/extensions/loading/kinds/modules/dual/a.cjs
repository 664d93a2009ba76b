exports.side = "require";
