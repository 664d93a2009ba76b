// For macOS's `osascript`, which prints the value of the last expression.
ObjC.import("AppKit");
const board = $.NSPasteboard.generalPasteboard;
const tiff = board.dataForType($.NSPasteboardTypeTIFF);
let png = board.dataForType($.NSPasteboardTypePNG);
if (png.isNil() && !tiff.isNil()) {
  png = $.NSBitmapImageRep.imageRepWithData(tiff).representationUsingTypeProperties($.NSBitmapImageFileTypePNG, $());
}
png.isNil() ? "" : png.base64EncodedStringWithOptions(0).js;
