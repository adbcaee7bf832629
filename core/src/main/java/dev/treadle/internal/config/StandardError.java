package dev.treadle.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;

/** The runtime's own output. It avoids {@code System.err}, whose lock a goroutine that cannot run may hold. */
public final class StandardError {
    private static final FileOutputStream STREAM = new FileOutputStream(FileDescriptor.err);

    private StandardError() {}

    public static void warn(String message) {
        write(encodeWarning(message));
    }

    /** Readies a warning for {@link #write}, which needs no memory. */
    public static byte[] encodeWarning(String message) {
        return ("treadle: " + message + System.lineSeparator()).getBytes(UTF_8);
    }

    /** Reports what the calling thread has survived. It must survive a full heap here too. */
    public static void warnGoesOn(Throwable problem) {
        try {
            warn(Thread.currentThread().getName() + " goes on after " + problem);
        } catch (OutOfMemoryError e) {
            // It goes on unreported.
        }
    }

    public static void println(String line) {
        write((line + System.lineSeparator()).getBytes(UTF_8));
    }

    public static void write(byte[] bytes) {
        try {
            STREAM.write(bytes);
        } catch (IOException closed) {
            // There is nowhere left to say so.
        }
    }
}
