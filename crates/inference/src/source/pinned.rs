//! The default models, each held to one revision and to the SHA-256 of its files.

pub struct Pinned {
    pub name: &'static str,
    pub revision: &'static str,
    /// In the order of `REQUIRED`.
    pub sha256: [&'static str; 3],
}

pub const EMBEDDER: Pinned = Pinned {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    sha256: [
        "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ],
};

pub const RERANKER: Pinned = Pinned {
    name: "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    revision: "1427fd652930e4ba29e8149678df786c240d8825",
    sha256: [
        "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77",
        "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
        "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
    ],
};

pub const READER: Pinned = Pinned {
    name: "deepset/tinyroberta-squad2",
    revision: "12b287c9df677e28b07f0a023850dba68c997dbf",
    sha256: [
        "7ce4cd7a367750fda5a31ac623632463a07f853fc65b1079c27ff4e8bb52ad67",
        "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
        "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    ],
};

pub const ENTAILER: Pinned = Pinned {
    name: "cross-encoder/nli-MiniLM2-L6-H768",
    revision: "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    sha256: [
        "8b0e41caff7567c0f53e6983f35591c3dec59507c9173ab125c5823394fb57f3",
        "82139106e603ee4e1d5bc99d056ccbed5a92bc24848b1b5a7137c26e00d0dbf6",
        "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
    ],
};

pub fn find(name: &str) -> Option<&'static Pinned> {
    [&EMBEDDER, &RERANKER, &READER, &ENTAILER].into_iter().find(|pinned| pinned.name.eq_ignore_ascii_case(name))
}
