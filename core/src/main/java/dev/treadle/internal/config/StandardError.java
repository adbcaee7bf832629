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
        println("treadle: " + message);
    }

    /** Reports an optional mechanism that does not fit this JVM. */
    public static void warnLeftOut(String mechanism, Throwable problem) {
        Throwable cause = problem;
        while (cause.getCause() != null) cause = cause.getCause();
        warn("leaving out " + mechanism + ", which does not fit this JVM (" + Text.inert(cause.toString()) + ").");
    }

    public static void println(String line) {
        try {
            STREAM.write((line + System.lineSeparator()).getBytes(UTF_8));
        } catch (IOException closed) {
            // There is nowhere left to say so.
        }
    }
}
