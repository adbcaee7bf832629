package dev.treadle.stress;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.LongSupplier;

/** Loads its own copy of {@link Plugin}. Goroutines that share one contend for its lock, and for the class's. */
final class PluginLoader extends ClassLoader {
    PluginLoader() {
        super(getPlatformClassLoader());
    }

    LongSupplier newPlugin() throws ReflectiveOperationException {
        return Class.forName(Plugin.class.getName(), true, this)
                .asSubclass(LongSupplier.class)
                .getConstructor()
                .newInstance();
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = Plugin.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
            if (in == null) throw new ClassNotFoundException(name);
            byte[] bytes = in.readAllBytes();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
