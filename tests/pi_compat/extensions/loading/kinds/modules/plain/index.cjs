module.exports = () => "plain";
module.exports.named = this !== undefined;
return;
