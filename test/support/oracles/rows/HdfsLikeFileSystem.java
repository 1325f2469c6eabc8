import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * A local file system that, like HDFS, sorts listings by name and reports a directory's length as 0. ORC's
 * InputFormats skip a directory because of that zero length.
 */
public class HdfsLikeFileSystem extends LocalFileSystem {

  public HdfsLikeFileSystem() {
    super(
      new RawLocalFileSystem() {
        @Override
        public FileStatus[] listStatus(Path directory) throws IOException {
          return Arrays.stream(super.listStatus(directory))
            .map(status -> status.isDirectory() ? new FileStatus(0, true, 0, 0, 0, status.getPath()) : status)
            .sorted()
            .toArray(FileStatus[]::new);
        }
      }
    );
  }
}
