// From a failed import to the package that would supply it.

/** Imports whose package has another name. Any other import is taken to be its package's name. */
const PACKAGES = new Map(
  Object.entries({
    attr: "attrs",
    bs4: "beautifulsoup4",
    Crypto: "pycryptodome",
    cv2: "opencv-python-headless",
    dateutil: "python-dateutil",
    docx: "python-docx",
    dotenv: "python-dotenv",
    fitz: "pymupdf",
    fpdf: "fpdf2",
    jwt: "pyjwt",
    mpl_toolkits: "matplotlib",
    PIL: "pillow",
    pkg_resources: "setuptools",
    pptx: "python-pptx",
    pylab: "matplotlib",
    skimage: "scikit-image",
    sklearn: "scikit-learn",
    yaml: "pyyaml",
  }),
);

/** Standard modules that a Python can lack: optional, for another system, too new, or removed. */
const STANDARD = `tkinter turtle turtledemo idlelib ensurepip venv test curses readline sqlite3 dbm ssl lzma bz2 zlib
  winreg winsound msvcrt nt tomllib annotationlib compression distutils lib2to3 imp asyncore asynchat smtpd aifc audioop
  cgi cgitb chunk crypt imghdr mailcap msilib nis nntplib ossaudiodev pipes sndhdr spwd sunau telnetlib uu xdrlib
  urllib2 urlparse httplib cPickle StringIO cStringIO ConfigParser Queue Tkinter HTMLParser commands`.split(/\s+/);

/** Nothing for the standard library, or for a missing part of a package that is there. */
export function missingPackage(stderr: string): { module: string; name: string } | undefined {
  // Not only the last line: pandas wraps the error in one of its own.
  const module = [...stderr.matchAll(/^ModuleNotFoundError: No module named '([\w.]+)'/gm)].at(-1)?.[1];
  if (!module || !/^[a-z](\w*[a-z\d])?$/i.test(module) || STANDARD.includes(module)) return undefined;
  return { module, name: PACKAGES.get(module) ?? module };
}
