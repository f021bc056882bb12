export interface BoundedRead {
  bytes: Buffer;
  /** The stream went on past the limit. */
  truncated: boolean;
}

/** Reads a stream up to `limit` bytes, and closes it. */
export async function readBounded(stream: AsyncIterable<Buffer>, limit: number): Promise<BoundedRead> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), truncated: size > limit };
}
