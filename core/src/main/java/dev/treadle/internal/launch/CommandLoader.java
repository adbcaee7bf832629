package dev.treadle.internal.launch;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the commands, which with their libraries are a jar inside {@code treadle.jar}. So an application sees none of their
 * classes, and its JVM indexes only one more entry. The jar is read into memory, since a container may have nowhere to write.
 */
final class CommandLoader extends ClassLoader {
    private static final String COMMANDS = "/META-INF/treadle/commands.jar";
    private static final String MAIN_CLASS = "dev.treadle.cli.TreadleCommand";

    private final Map<String, byte[]> files = new HashMap<>();

    private CommandLoader(InputStream jar) throws IOException {
        super("treadle-commands", CommandLoader.class.getClassLoader());
        try (var entries = new ZipInputStream(jar)) {
            for (ZipEntry entry = entries.getNextEntry(); entry != null; entry = entries.getNextEntry()) {
                files.put(entry.getName(), entries.readAllBytes());
            }
        }
    }

    static void run(String[] args) throws Throwable {
        InputStream jar = CommandLoader.class.getResourceAsStream(COMMANDS);
        if (jar == null) {
            System.err.println(
                    "treadle: this jar is the Maven artifact, which has no commands. Use lib/treadle.jar from"
                            + " the archive, or .treadle/treadle.jar from a checkout.");
            System.exit(1);
            return;
        }
        var loader = new CommandLoader(jar);
        Thread.currentThread().setContextClassLoader(loader);
        MethodHandles.publicLookup()
                .findStatic(loader.loadClass(MAIN_CLASS), "main", MethodType.methodType(void.class, String[].class))
                .invokeExact(args);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = files.get(name.replace('.', '/') + ".class");
        if (bytes == null) throw new ClassNotFoundException(name);
        return defineClass(name, bytes, 0, bytes.length);
    }

    @Override
    protected @Nullable URL findResource(String name) {
        byte[] bytes = files.get(name);
        try {
            return bytes == null ? null : URL.of(new URI("treadle", null, "/" + name, null), new Content(bytes));
        } catch (URISyntaxException | MalformedURLException e) {
            throw new IllegalArgumentException(name, e);
        }
    }

    @Override
    protected Enumeration<URL> findResources(String name) {
        URL found = findResource(name);
        return Collections.enumeration(found == null ? List.of() : List.of(found));
    }

    private static final class Content extends URLStreamHandler {
        private final byte[] bytes;

        Content(byte[] bytes) {
            this.bytes = bytes;
        }

        @Override
        protected URLConnection openConnection(URL url) {
            return new URLConnection(url) {
                @Override
                public void connect() {}

                @Override
                public InputStream getInputStream() {
                    return new ByteArrayInputStream(bytes);
                }
            };
        }
    }
}
