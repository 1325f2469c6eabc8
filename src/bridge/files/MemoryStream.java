package inputformat.bridge.files;

import java.io.EOFException;
import java.io.IOException;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileSystem;

/**
 * An input stream over a small file's bytes in memory. It updates the file system statistics as a file stream
 * would.
 */
final class MemoryStream extends FSInputStream {

  private final byte[] bytes;
  private final int maxReadBytes;
  private final FileSystem.Statistics statistics;
  private int position;
  private boolean isClosed;

  MemoryStream(byte[] bytes, int maxReadBytes, FileSystem.Statistics statistics) {
    this.bytes = bytes;
    this.maxReadBytes = maxReadBytes;
    this.statistics = statistics;
  }

  @Override
  public int read() throws IOException {
    if (available() == 0) return -1;
    statistics.incrementBytesRead(1);
    return bytes[position++] & 0xff;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    if (length == 0) return 0;
    int count = Math.min(Math.min(length, maxReadBytes), available());
    if (count == 0) return -1;
    System.arraycopy(bytes, position, buffer, offset, count);
    position += count;
    statistics.incrementBytesRead(count);
    return count;
  }

  @Override
  public void seek(long offset) throws IOException {
    if (offset < 0 || offset > bytes.length) throw new EOFException(
      "Cannot seek to offset " + offset + " in a file of " + bytes.length + " bytes"
    );
    position = (int) offset;
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public int available() throws IOException {
    if (isClosed) throw new IOException("Stream is closed");
    return bytes.length - position;
  }

  @Override
  public boolean seekToNewSource(long offset) {
    return false;
  }

  @Override
  public void close() {
    isClosed = true;
  }
}
