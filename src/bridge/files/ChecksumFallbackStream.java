package inputformat.bridge.files;

import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;

/**
 * Reads with Hadoop's .crc checksum verification. After a mismatch, the stream calls `onChecksumError` and
 * continues without verification.
 */
final class ChecksumFallbackStream extends FSInputStream {

  interface StreamOpener {
    FSDataInputStream open() throws IOException;
  }

  private interface StreamOperation {
    int apply(FSDataInputStream stream) throws IOException;
  }

  private final StreamOpener rawStreamOpener;
  private final LongConsumer onChecksumError;
  private FSDataInputStream stream;

  ChecksumFallbackStream(
    FSDataInputStream verifyingStream,
    StreamOpener rawStreamOpener,
    LongConsumer onChecksumError
  ) {
    this.stream = verifyingStream;
    this.rawStreamOpener = rawStreamOpener;
    this.onChecksumError = onChecksumError;
  }

  private int runWithFallback(StreamOperation operation) throws IOException {
    long position = stream.getPos();
    try {
      return operation.apply(stream);
    } catch (ChecksumException error) {
      onChecksumError.accept(error.getPos());
      stream.close();
      stream = rawStreamOpener.open();
      stream.seek(position);
      return operation.apply(stream);
    }
  }

  @Override
  public int read() throws IOException {
    return runWithFallback(FSDataInputStream::read);
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    return runWithFallback(activeStream -> activeStream.read(bytes, offset, length));
  }

  @Override
  public void seek(long position) throws IOException {
    runWithFallback(activeStream -> {
      activeStream.seek(position);
      return 0;
    });
  }

  @Override
  public long getPos() throws IOException {
    return stream.getPos();
  }

  @Override
  public int available() throws IOException {
    return stream.available();
  }

  @Override
  public boolean seekToNewSource(long position) {
    return false;
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
