package dev.treadle.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;

/**
 * Where a command's result goes. As with a shell's redirection, a new file's permissions follow the umask, and a file that
 * is replaced keeps its own.
 */
final class Output {
    /** Unlike {@code System.out}, it fails when its reader has gone, which ends an endless command. */
    static final OutputStream STANDARD = new FileOutputStream(FileDescriptor.out);

    /** Writes a result. */
    interface Producer {
        void writeTo(OutputStream out) throws IOException;
    }

    private Output() {}

    /** Replaces the file only once the result is whole. A file that cannot be written is refused before any work. */
    static void save(Path file, Producer producer) {
        try {
            boolean exists = Files.exists(file);
            if (exists && !Files.isRegularFile(file)) {
                stream(file, producer);
                return;
            }
            if (exists && !Files.isWritable(file)) throw new AccessDeniedException(file.toString());
            Path real = exists ? file.toRealPath() : file.toAbsolutePath();
            // Files.createTempFile would make it private, whatever the umask.
            Path partial = real.resolveSibling(".treadle" + UUID.randomUUID() + ".partial");
            partial.toFile().deleteOnExit();
            try (OutputStream out = Files.newOutputStream(partial, StandardOpenOption.CREATE_NEW)) {
                if (exists && Files.getFileAttributeView(real, PosixFileAttributeView.class) != null) {
                    Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(real));
                }
                producer.writeTo(out);
            }
            Files.move(partial, real, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new Failure("cannot write " + file, e);
        }
    }

    /** Writes to the file as the result comes. */
    static void stream(Path file, Producer producer) {
        try (OutputStream out = Files.newOutputStream(file)) {
            producer.writeTo(out);
        } catch (IOException e) {
            throw new Failure("cannot write " + file, e);
        }
    }
}
