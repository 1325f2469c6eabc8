package inputformat.sandbox;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;

/** Copies an existing local file to a blob that is exclusive to a layer, before the file is modified. */
final class CopyUp {

  private CopyUp() {}

  /**
   * Returns a writable blob with the bytes of the regular `file`. A newly created blob is empty unless
   * `preservesContent` is true.
   */
  static Path copyContent(SandboxLayer layer, ResolvedPath file, boolean preservesContent)
    throws IOException {
    LayerNode node = file.entry.toNode();
    if (layer.isExclusiveBlob(file.entry) && node.contentLocation == null) return file.getLocation();
    Path blob = layer.allocateBlob(file.entry, preservesContent ? file.attributes.size() : 0);
    if (preservesContent) Files.copy(file.getContentPath(), blob);
    else Files.createFile(blob);
    copyTimesAndPermissions(file, blob);
    node.contentLocation = null;
    replaceLocation(layer, file, node, blob);
    return blob;
  }

  /** Returns a blob whose attributes may be modified. The bytes of a regular file are not copied. */
  static Path copyAttributes(SandboxLayer layer, ResolvedPath file) throws IOException {
    if (layer.isExclusiveBlob(file.entry)) return file.getLocation();
    LayerNode node = file.entry.toNode();
    Path blob;
    if (file.attributes.isRegularFile()) {
      blob = layer.registerBlob(Sandbox.blobStore.allocateSparseBlob(file.entry));
      createSparseFile(blob, file.attributes.size());
      copyTimesAndPermissions(file, blob);
      if (node.contentLocation == null) node.contentLocation = node.location;
    } else {
      blob = layer.allocateBlob(file.entry, 0);
      Files.copy(file.getLocation(), blob, StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
    }
    replaceLocation(layer, file, node, blob);
    return blob;
  }

  private static void replaceLocation(SandboxLayer layer, ResolvedPath file, LayerNode node, Path blob) {
    node.location = blob.toString();
    layer.putNode(file.entry, node);
    layer.releaseBlob(file.entry);
  }

  private static void createSparseFile(Path file, long length) throws IOException {
    try (
      SeekableByteChannel channel = Files.newByteChannel(
        file,
        StandardOpenOption.CREATE_NEW,
        StandardOpenOption.WRITE,
        StandardOpenOption.SPARSE
      )
    ) {
      if (length > 0) channel.position(length - 1).write(ByteBuffer.allocate(1));
    }
  }

  private static void copyTimesAndPermissions(ResolvedPath file, Path blob) throws IOException {
    BasicFileAttributes attributes = file.attributes;
    // Setting the times requires a writable file on Windows, and a readable file on other systems.
    if (Sandbox.IS_WINDOWS) blob.toFile().setWritable(true);
    else blob.toFile().setReadable(true);
    Files.getFileAttributeView(blob, BasicFileAttributeView.class).setTimes(
      attributes.lastModifiedTime(),
      attributes.lastAccessTime(),
      null
    );
    String permissionAttribute = Sandbox.IS_WINDOWS ? "dos:readonly" : "posix:permissions";
    Files.setAttribute(
      blob,
      permissionAttribute,
      Files.getAttribute(file.getLocation(), permissionAttribute)
    );
  }
}
