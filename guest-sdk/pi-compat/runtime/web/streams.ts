import { TransformStream } from "web-streams-polyfill";

export * from "web-streams-polyfill";

export class TextDecoderStream extends TransformStream<Uint8Array, string> {
  constructor(...settings: ConstructorParameters<typeof TextDecoder>) {
    const decoder = new TextDecoder(...settings);
    const pass = (text: string, output: { enqueue(text: string): void }): void => void (text && output.enqueue(text));
    super({
      transform: (chunk, output) => pass(decoder.decode(chunk, { stream: true }), output),
      flush: (output) => pass(decoder.decode(), output),
    });
  }
}

export class TextEncoderStream extends TransformStream<string, Uint8Array> {
  constructor() {
    super({ transform: (text, output) => output.enqueue(new TextEncoder().encode(text)) });
  }
}
