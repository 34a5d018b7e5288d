package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// ReadBlob returns the content of the blob id, or nil if id is "". go-git decodes it in process; on any error, such as
// an object that only an alternate has, it falls back to the git CLI.
func (r *Repo) ReadBlob(ctx context.Context, id string) ([]byte, error) {
	if id == "" {
		return nil, nil
	}
	content, err := r.readLooseObject(id)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = r.readPackedObject(id)
	}
	if err == nil && MatchesBlobID(id, content) {
		return content, nil
	}
	return r.catBlob(ctx, id)
}

// MatchesBlobID reports whether id is the hash of a blob with this content.
func MatchesBlobID(id string, content []byte) bool {
	if len(id) == 2*sha256.Size {
		return id == fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
	}
	return id == plumbing.ComputeHash(plumbing.BlobObject, content).String()
}

func (r *Repo) readLooseObject(id string) ([]byte, error) {
	file, err := os.Open(filepath.Join(r.CommonDir, "objects", id[:2], id[2:]))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	object, err := objfile.NewReader(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	if _, _, err := object.Header(); err != nil {
		return nil, err
	}
	return io.ReadAll(object)
}

// packFile is one of the repository's packs.
type packFile struct {
	path       string           // without .idx or .pack
	deltaBases *cache.BufferLRU // by offset
}

func (r *Repo) readPackedObject(id string) ([]byte, error) {
	hash, err := hex.DecodeString(id)
	if err != nil {
		return nil, err
	}
	directory := filepath.Join(r.CommonDir, "objects", "pack")
	// An object in a pack that is newer than the cached list is read with the git CLI.
	if r.packs.Load() == nil {
		indexes, _ := fs.Glob(os.DirFS(directory), "*.idx") // the pattern is valid
		packs := make([]packFile, len(indexes))
		for i, index := range indexes {
			packs[i] = packFile{
				filepath.Join(directory, strings.TrimSuffix(index, ".idx")),
				cache.NewBufferLRU(2 * cache.MiByte),
			}
		}
		r.packs.Store(&packs)
	}
	for _, pack := range *r.packs.Load() {
		if offset, found := findInPackIndex(pack.path+".idx", hash); found {
			file, err := os.Open(pack.path + ".pack")
			if err != nil {
				return nil, err
			}
			defer file.Close()
			return pack.readEntry(packfile.NewScanner(file), offset)
		}
	}
	return nil, errNeedsGitCLI
}

// findInPackIndex returns the offset of an object in a pack, by binary search in the pack's
// version 2 index. go-git would load the whole index, which takes 28 bytes for each object.
func findInPackIndex(path string, hash []byte) (offset int64, found bool) {
	const fanoutStart, hashesStart = 8, 8 + 256*4
	index, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer index.Close()
	read := func(position, length int) []byte {
		data := make([]byte, length)
		// Data from a corrupt index fails ReadBlob's hash check.
		_, _ = index.ReadAt(data, int64(position))
		return data
	}
	header := read(0, hashesStart)
	if string(header[:fanoutStart]) != "\xfftOc\x00\x00\x00\x02" {
		return 0, false
	}
	countUpTo := func(firstByte int) int { return int(binary.BigEndian.Uint32(header[fanoutStart+4*firstByte:])) }
	first, end := 0, countUpTo(int(hash[0]))
	if hash[0] > 0 {
		first = countUpTo(int(hash[0]) - 1)
	}
	position, found := sort.Find(
		end-first,
		func(i int) int { return bytes.Compare(hash, read(hashesStart+(first+i)*len(hash), len(hash))) },
	)
	offsetsStart := hashesStart + countUpTo(255)*(len(hash)+4) // after the hashes and their checksums
	offset32 := binary.BigEndian.Uint32(read(offsetsStart+4*(first+position), 4))
	return int64(offset32), found && offset32 < 1<<31 // offsets above 2 GiB fall back to the git CLI
}

// readEntry inflates the entry at an offset, and applies it to its base if it is a delta.
func (p packFile) readEntry(scanner *packfile.Scanner, offset int64) ([]byte, error) {
	header, err := scanner.SeekObjectHeader(offset)
	if err != nil {
		return nil, err
	} else if header.Type == plumbing.REFDeltaObject {
		return nil, errNeedsGitCLI
	}
	content := bytes.NewBuffer(make([]byte, 0, min(header.Length, 1<<20)+bytes.MinRead))
	if _, _, err := scanner.NextObject(content); err != nil || header.Type != plumbing.OFSDeltaObject {
		return content.Bytes(), err
	}
	base, cached := p.deltaBases.Get(header.OffsetReference)
	if !cached {
		if base, err = p.readEntry(scanner, header.OffsetReference); err != nil {
			return nil, err
		}
		p.deltaBases.Put(header.OffsetReference, base)
	}
	return packfile.PatchDelta(base, content.Bytes())
}
