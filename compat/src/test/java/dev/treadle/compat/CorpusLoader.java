package dev.treadle.compat;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_INTERFACE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.constant.ClassDesc;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collection;
import java.util.HashSet;
import java.util.Properties;
import java.util.Set;

/**
 * Loads jars without their hundreds of optional dependencies. The verifier asks only what a missing type extends, so an
 * empty one serves: an interface, to which anything may be assigned, unless it is extended, thrown, or listed in
 * {@code superclasses.properties}.
 */
final class CorpusLoader extends URLClassLoader {
    private final Set<String> extended = new HashSet<>();
    private final Properties superclasses = new Properties();

    CorpusLoader(URL[] jars, Collection<ClassModel> classes) throws IOException {
        super(jars, getPlatformClassLoader());
        try (var table = CorpusLoader.class.getResourceAsStream("superclasses.properties")) {
            superclasses.load(table);
        }
        for (ClassModel type : classes) type.superclass().ifPresent(parent -> extended.add(parent.asInternalName()));
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        String internalName = name.replace('.', '/');
        if (findResource(internalName + ".class") != null) return super.findClass(name);
        String superclass = superclasses.getProperty(
                name, name.matches(".*(Exception|Error)") ? "java.lang.RuntimeException" : null);
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), type -> {
            if (superclass != null) type.withSuperclass(ClassDesc.of(superclass));
            else if (!extended.contains(internalName) && !superclasses.containsValue(name))
                type.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT);
        });
        return defineClass(name, bytes, 0, bytes.length);
    }
}
