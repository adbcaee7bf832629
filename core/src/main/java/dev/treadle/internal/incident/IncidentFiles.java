package dev.treadle.internal.incident;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The directory of saved incidents, which may hold other files too. Ours are the regular files of this user's that have
 * exactly our kind of name, from this run or another. Only they count towards the limit, and only they are deleted.
 */
final class IncidentFiles {
    static final String DIAGNOSIS = "diagnosis.txt";
    static final String DUMP = "dump.txt";
    static final String TRACE = "trace.jfr";

    private static final Pattern NAME =
            Pattern.compile("(treadle-\\d{8}T\\d{6}\\.\\d{3}Z-\\d+)-(diagnosis\\.txt|dump\\.txt|trace\\.jfr)");

    private final Path directory;
    private final long mostBytes;
    private final UserPrincipal user;

    private record Saved(Path path, long bytes) {}

    /** Creates the directory if need be, and throws unless a file can be written there. */
    IncidentFiles(Path directory, long mostBytes) throws IOException {
        this.directory = directory;
        this.mostBytes = mostBytes;
        createDirectory();
        Path probe = Files.createTempFile(directory, ".treadle", ".probe");
        try {
            this.user = Files.getOwner(probe, NOFOLLOW_LINKS);
        } finally {
            Files.delete(probe);
        }
    }

    /** Returns the start of the names of one incident's files. They sort by time. */
    static String name(Instant time) {
        var format = DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss.SSS'Z'", Locale.ROOT);
        return "treadle-" + format.format(time.atOffset(ZoneOffset.UTC)) + "-"
                + ProcessHandle.current().pid();
    }

    Path path(String incident, String part) {
        return directory.resolve(incident + "-" + part);
    }

    /** Writes one file of an incident, once it has made room. It never replaces a file, nor follows a link. */
    void write(String incident, String part, List<byte[]> content) throws IOException {
        createDirectory(); // Someone may have cleaned up.
        makeRoom(incident, size(content));
        Path file = path(incident, part);
        var channel = Files.newByteChannel(file, Set.of(CREATE_NEW, WRITE), permissions("rw-------"));
        try (OutputStream out = Channels.newOutputStream(channel)) {
            for (byte[] bytes : content) out.write(bytes);
        } catch (IOException e) {
            Files.deleteIfExists(file); // The disk may be full, and the program may need it.
            throw e;
        }
    }

    static long size(List<byte[]> content) {
        return content.stream().mapToLong(bytes -> bytes.length).sum();
    }

    /** Deletes whole incidents, oldest first. */
    private void makeRoom(String current, long needed) throws IOException {
        SortedMap<String, List<Saved>> incidents = list();
        long total = needed
                + incidents.values().stream()
                        .flatMap(List::stream)
                        .mapToLong(Saved::bytes)
                        .sum();
        for (Map.Entry<String, List<Saved>> incident : incidents.entrySet()) {
            if (total <= mostBytes) return;
            if (incident.getKey().equals(current)) continue;
            for (Saved file : incident.getValue()) {
                Files.deleteIfExists(file.path());
                total -= file.bytes();
            }
        }
    }

    private SortedMap<String, List<Saved>> list() throws IOException {
        SortedMap<String, List<Saved>> incidents = new TreeMap<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory)) {
            for (Path file : files) {
                Matcher name = NAME.matcher(file.getFileName().toString());
                if (!name.matches()) continue;
                try {
                    BasicFileAttributes facts = Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
                    if (!facts.isRegularFile()
                            || !Files.getOwner(file, NOFOLLOW_LINKS).equals(user)) continue;
                    incidents
                            .computeIfAbsent(name.group(1), _ -> new ArrayList<>())
                            .add(new Saved(file, facts.size()));
                } catch (NoSuchFileException e) {
                    // Another process that shares the directory has just deleted it.
                }
            }
        }
        return incidents;
    }

    private void createDirectory() throws IOException {
        Files.createDirectories(directory, permissions("rwx------"));
    }

    private static FileAttribute<?> permissions(String mode) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode));
    }
}
