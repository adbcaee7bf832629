package dev.treadle.internal.jdk;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.security.CodeSource;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/**
 * Reads Treadle's own resources. The usual way initializes the JDK's URL connections, which fixes properties that {@code main} may
 * still want to set. So a jar that is a plain file, as an agent's always is, is read as one.
 */
public final class OwnJar {
    private OwnJar() {}

    public static byte[] read(String name) {
        try {
            File file = file();
            try (ZipFile jar = file == null ? null : new ZipFile(file)) {
                ZipEntry entry = jar == null ? null : jar.getEntry(name);
                try (InputStream in = jar != null && entry != null
                        ? jar.getInputStream(entry)
                        : OwnJar.class.getModule().getResourceAsStream(name)) {
                    if (in == null) throw new LinkageError("Treadle's jar lacks " + name);
                    return in.readAllBytes();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static @Nullable File file() {
        CodeSource source = OwnJar.class.getProtectionDomain().getCodeSource();
        URL location = source == null ? null : source.getLocation();
        if (location == null || !location.getProtocol().equals("file")) return null;
        try {
            var file = new File(location.toURI());
            return file.isFile() ? file : null;
        } catch (URISyntaxException | IllegalArgumentException notAPlainPath) {
            return null;
        }
    }
}
