package inputformat.bridge.job;

import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.JsonObject;
import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** Lists a job's input as TextInputFormat does, without computing splits. */
public final class FileLister extends TextInputFormat {

  private FileLister() {}

  public static BridgeReply.FileListing listFiles(JobConf jobConf, BridgeRequest.ListFilesRequest request)
    throws IOException {
    JobConf conf = new JobConf(jobConf);
    if (request.conf != null) request.conf.forEach(conf::set);
    if (request.paths != null) JobInput.setInputPaths(conf, request.paths);
    BridgeReply.FileListing listing = new BridgeReply.FileListing();
    for (FileStatus status : new FileLister().listStatus(Job.getInstance(conf))) {
      String path = JobInput.formatPath(status.getPath());
      if (status.isDirectory()) listing.skippedFiles.add(
        JsonObject.of("path", path).with("reason", "directory")
      );
      else listing.files.add(JobInput.describeFile(path, status));
    }
    return listing;
  }
}
