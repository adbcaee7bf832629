import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * Hashes every file under a directory in parallel, and prints what {@code find DIR -type f | LC_ALL=C sort | xargs
 * sha256sum} does.
 *
 * <pre>./treadle run examples/Checksum.java DIR</pre>
 */
final class Checksum {
    record Outcome(boolean readable, String text) {}

    static void main(String[] args) {
        if (args.length != 1 || !Files.isDirectory(Path.of(args[0]))) {
            System.err.println("Give one directory, as in: treadle run Checksum.java /usr/include");
            System.exit(2);
        }
        var files = new ArrayList<Path>();
        boolean complete = collect(Path.of(args[0]), files);
        files.sort(null);

        // Each file has a channel for its outcome. A channel of those keeps their order, and bounds the open files.
        Channel<Channel<Outcome>> inOrder = Channel.buffered(16 * Go.maxProcs());
        go(() -> {
            for (Path file : files) {
                Channel<Outcome> outcome = Channel.buffered(1);
                inOrder.send(outcome);
                go(() -> outcome.send(hash(file)));
            }
            inOrder.close();
        });
        for (Channel<Outcome> next : inOrder) {
            Outcome outcome = next.receive();
            (outcome.readable() ? System.out : System.err).println(outcome.text());
            complete &= outcome.readable();
        }
        if (!complete) System.exit(1);
    }

    /** Adds the regular files under a directory, and tells whether all of it could be listed. */
    static boolean collect(Path directory, List<Path> files) {
        boolean complete = true;
        try (Stream<Path> entries = Files.list(directory)) {
            for (Path entry : entries.toList()) {
                if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) complete &= collect(entry, files);
                else if (Files.isRegularFile(entry, LinkOption.NOFOLLOW_LINKS)) files.add(entry);
            }
        } catch (IOException e) {
            System.err.println(escape("Cannot list " + directory + ": " + e));
            return false;
        }
        return complete;
    }

    /** A read that blocks needs no announcing: the scheduler hands this goroutine's processor on. */
    static Outcome hash(Path file) throws NoSuchAlgorithmException {
        var digest = MessageDigest.getInstance("SHA-256");
        try (var in = new DigestInputStream(Files.newInputStream(file), digest)) {
            in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            return new Outcome(false, escape("Cannot read " + file + ": " + e));
        }
        String name = escape(file.toString());
        String mark = name.equals(file.toString()) ? "" : "\\"; // How sha256sum marks an escaped name.
        return new Outcome(true, mark + HexFormat.of().formatHex(digest.digest()) + "  " + name);
    }

    static String escape(String text) {
        return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
    }
}
